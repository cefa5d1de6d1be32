#!/bin/sh
# Cairn @RELEASE@ for @PLATFORM@. An archive of Node and the package follows this script, and is unpacked at the first start.

cairn_fail() {
  printf 'cairn: %s\n  %s\n' "$1" "$2" >&2
  exit 1
}

cairn_check_owner() {
  [ ! -e "$1" ] || [ -O "$1" ] ||
    cairn_fail "$1 belongs to another user, so Cairn runs nothing from it." "Set XDG_DATA_HOME to a folder of your own."
}

# A subshell, so that Cairn gets the caller's PATH and umask.
cairn_unpack() (
  PATH=/usr/bin:/bin${PATH:+:$PATH}
  umask 077
  mkdir -p "$cairn_home" && draft=$(mktemp -d "$cairn_home/.unpacking.XXXXXX") ||
    cairn_fail "Cannot write to $cairn_home." "Set XDG_DATA_HOME to a folder of your own."
  trap 'rm -rf "$draft"' EXIT
  trap 'exit 130' HUP INT TERM
  tail -n +@ARCHIVE_LINE@ <"$0" | tar -xzof - -C "$draft" ||
    cairn_fail "Cannot unpack $0." "Make room in $cairn_home, or install Cairn again if the file is damaged."
  "$draft/@RELEASE@/bin/node" --version >/dev/null ||
    cairn_fail "This is Cairn for @PLATFORM@, and it does not run here." \
      "Install the build for this system, or set XDG_DATA_HOME to a folder from which programs may run."
  # Else a power cut could leave empty files under the final name.
  find "$draft" -type f -print0 | xargs -0 -P 16 -n 256 sync
  # One rename, which fails if another start was first. Its copy is as good.
  mv "$draft/@RELEASE@" "$cairn_home/" 2>/dev/null || [ -x "$cairn_release/bin/node" ] ||
    cairn_fail "$cairn_release is damaged." "Remove that folder, and Cairn will unpack it again."
)

# Not the cache folder: a cleaner could empty that under a run that goes on for days.
case ${XDG_DATA_HOME-}:${HOME-} in
  /*) cairn_home=$XDG_DATA_HOME/cairn ;;
  *:/*) cairn_home=$HOME/.local/share/cairn ;;
  *) cairn_fail "There is no folder to unpack into." "Set HOME or XDG_DATA_HOME to an absolute path." ;;
esac
cairn_release=$cairn_home/@RELEASE@

cairn_check_owner "$cairn_home"
[ -x "$cairn_release/bin/node" ] || cairn_unpack || exit
cairn_check_owner "$cairn_release"
exec "$cairn_release/bin/node" "$cairn_release/cairnflow/dist/cli.js" "$@"
