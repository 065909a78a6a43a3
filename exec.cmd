@rem Some npm scripts begin with the shell's `exec`, so that signals reach them. Windows has none, and finds this file.
@%*
