name: Shipgate
description: Runs the tests, and fails a pull request that breaks, weakens or hides one.
branding:
  icon: check-circle
  color: green

inputs:
  label:
    description: Setting this label accepts the findings of the commit that the pull request has then.
    default: shipgate-accept
  base:
    description: The branch, tag or commit of `origin` to compare with. By default the pull request's base, or else the default branch.
  directory:
    description: Where the repository is checked out.
    default: .
  program:
    description: A Shipgate that is already installed. By default the action gets its own version.
  token:
    description: For fetching the history. It needs only to read, and the tests do not get it.
    default: ${{ github.token }}

runs:
  using: node24
  main: packaging/action/main.mjs
