# Sourced by the other scripts: installs what is missing, or says what to install.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [ "$(uname -s)" = Darwin ]; then
  cache=$HOME/Library/Caches/agent-canvas
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/agent-canvas
fi
# Outside the checkout, so that a second clone does not build Bevy again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}
export PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

fail() {
  echo "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# Installs Debian packages. Returns 1, having named them, where it cannot.
install_packages() {
  local missing=() package sudo=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  if [ "$(id -u)" != 0 ]; then
    sudo=(sudo)
    [ -t 0 ] || sudo+=(-n)
  fi
  ${sudo[@]+"${sudo[@]}"} apt-get update -qq >&2 || true
  ${sudo[@]+"${sudo[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 && return 0
  echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
  return 1
}

set_up_system() {
  if [ "$(uname -s)" = Darwin ]; then
    xcode-select -p >/dev/null 2>&1 || fail "Install Apple's command line tools first: xcode-select --install"
  elif has apt-get; then
    # The build may still work without them; `agent-canvas doctor` names what drawing lacks.
    install_packages build-essential ca-certificates curl libvulkan1 mesa-vulkan-drivers libxkbcommon-x11-0 \
      libx11-xcb1 libxcursor1 libxi6 libxrandr2 || true
  fi
  has cc || fail "Install a C compiler, a Vulkan driver and libxkbcommon-x11 with your package manager."
}

set_up_rust() {
  local needed found
  needed=$(sed -n 's/^rust-version = "1\.\(.*\)"/\1/p' "$root/Cargo.toml")
  if ! has cargo; then
    echo "Installing Rust with rustup" >&2
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2 ||
      fail "Install Rust 1.$needed or newer: https://rustup.rs"
  fi
  found=$(rustc --version | cut -d. -f2)
  if [ "$found" -lt "$needed" ]; then
    # Beside the default toolchain, which stays as it is.
    has rustup && rustup toolchain install "1.$needed" >&2 ||
      fail "Rust 1.$found is too old. Install 1.$needed or newer: https://rustup.rs"
    export RUSTUP_TOOLCHAIN=1.$needed
  fi
}

# Cargo judges by file times, so it would take another checkout's build of our crates for this one's.
forget_other_checkout() {
  local marker=$CARGO_TARGET_DIR/last-checkout
  [ "$(cat "$marker" 2>/dev/null)" != "$root" ] || return 0
  rm -rf "$CARGO_TARGET_DIR"/release/.fingerprint/{canvas,agent-canvas}-*
  mkdir -p "$CARGO_TARGET_DIR"
  echo "$root" >"$marker"
}

# Always the whole workspace: a part of it would unify features anew, and rebuild dependencies.
build() {
  [ -d "$CARGO_TARGET_DIR/release" ] || echo "The first build takes about half an hour on two cores; later ones take seconds." >&2
  cargo build --manifest-path "$root/Cargo.toml" --release --locked --workspace "$@"
}

set_up_system
set_up_rust
forget_other_checkout
