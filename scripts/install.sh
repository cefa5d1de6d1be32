#!/bin/sh
# Installs the Cairn executable for this system, if its checksum is right.
set -eu

usage='Usage: sh install.sh LOCATION [--dir FOLDER] [--sha256 CHECKSUM]

  LOCATION   The folder or URL of a release, which holds cairn-SYSTEM-PROCESSOR and SHA256SUMS.
  --dir      Where to put `cairn`. The default is ~/.local/bin.
  --sha256   The checksum that the executable must have, in place of the one in SHA256SUMS.'

fail() {
  printf '%s\nNothing was installed.\n' "$1" >&2
  exit 1
}

bad_usage() {
  printf '%s\n\n%s\n' "$1" "$usage" >&2
  exit 2
}

read_arguments() {
  location='' dir='' expected=''
  while [ $# -gt 0 ]; do
    case $1 in
      --dir | --sha256)
        [ -n "${2-}" ] || bad_usage "$1 needs a value."
        if [ "$1" = --dir ]; then dir=$2; else expected=$2; fi
        shift
        ;;
      -h | --help) printf '%s\n' "$usage" && exit ;;
      -*) bad_usage "There is no option $1." ;;
      *)
        [ -z "$location" ] || bad_usage "Give one location, not also $1."
        location=$1
        ;;
    esac
    shift
  done
  [ -n "$location" ] || bad_usage 'Give the location of a release.'
  dir=${dir:-$HOME/.local/bin}
}

# As Node names it.
platform() {
  printf '%s-%s' "$(uname -s)" "$(uname -m)" | sed 's/x86_64/x64/; s/amd64/x64/; s/aarch64/arm64/' | lower
}

lower() {
  tr '[:upper:]' '[:lower:]'
}

fetch() {
  case $location in
    https://*) curl --fail --silent --show-error --location --proto =https --output "$work/$1" "${location%/}/$1" ;;
    http://*) curl --fail --silent --show-error --location --output "$work/$1" "${location%/}/$1" ;;
    *) cp -- "$location/$1" "$work/$1" ;;
  esac || fail "Cannot get $1 from $location."
}

listed_checksum() {
  tr -d '\r' <"$work/SHA256SUMS" | awk -v name="$name" '$2 == name || $2 == "*" name { print $1; exit }'
}

checksum_of() {
  sum=$({ sha256sum || shasum -a 256; } <"$1" 2>/dev/null) || fail 'This needs sha256sum or shasum.'
  printf %s "${sum%% *}"
}

main() {
  read_arguments "$@"
  name=cairn-$(platform)
  work=$(mktemp -d) draft=''
  trap 'rm -rf -- "$work" ${draft:+"$draft"}' EXIT
  trap 'exit 130' HUP INT TERM

  if [ -z "$expected" ]; then
    case $location in
      http://*) fail 'Over plain HTTP, SHA256SUMS can be changed along with the executable. Use HTTPS, or give --sha256.' ;;
    esac
    fetch SHA256SUMS
    expected=$(listed_checksum)
    [ -n "$expected" ] || fail "The release at $location has no $name."
  fi
  fetch "$name"
  actual=$(checksum_of "$work/$name")
  [ "$actual" = "$(printf %s "$expected" | lower)" ] ||
    fail "The checksum of $name is $actual, and should be $expected. The file is damaged or was changed."

  [ ! -d "$dir/cairn" ] || fail "$dir/cairn is a folder. Choose another place with --dir."
  # Beside its final name, so that one rename replaces an older Cairn, and only once the new one has run.
  mkdir -p -- "$dir" && draft=$(mktemp -- "$dir/.cairn.XXXXXX") && cp -- "$work/$name" "$draft" ||
    fail "Cannot write to $dir. Choose another place with --dir."
  chmod 755 "$draft"
  version=$("$draft" --version </dev/null) || fail "$name does not run here."
  mv -f -- "$draft" "$dir/cairn"

  printf 'Installed Cairn %s as %s/cairn.\n' "$version" "$dir"
  case :$PATH: in
    *:"$dir":*) ;;
    *) printf 'Add %s to your PATH.\n' "$dir" ;;
  esac
}

# On the last line, so that a script that was cut off on its way does nothing.
main "$@"
