//! The sizes past which a report is refused. The number of cases is limited in `model`.

pub const MAX_REPORT_BYTES: u64 = 1 << 30;
/// Of XML elements, JSON values and TAP subtests.
pub const MAX_DEPTH: usize = 128;
/// One row, less its captured output and the middle of its long strings.
pub const MAX_JSON_ROW_BYTES: usize = 64 << 20;
/// `quick-xml` holds each text, tag and comment whole. Gradle and Surefire put all that a class of
/// tests has printed into one text, so this leaves room for a run with debug logging.
pub const MAX_XML_PIECE_BYTES: u64 = 128 << 20;
