//! What happens when an agent's turn opens, and when it wants to stop.

mod conversation;
mod notices;
mod opening;
mod stop;
mod visit;

pub use self::conversation::Conversation;
pub use self::stop::Stop;
