# Sourced by the project's scripts: installs packages from Debian and from conda-forge.
# shellcheck shell=bash

cache=${CONVENE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/convene}

# debian_install PACKAGE...: installs those that are absent, as root or through a passwordless sudo.
debian_install() {
  local package absent=() as_root=()
  command -v dpkg-query >/dev/null || return 1
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || absent+=("$package")
  done
  ((${#absent[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo -n)
  echo "convene: installing ${absent[*]} from Debian" >&2
  "${as_root[@]}" apt-get -qq update >&2 </dev/null &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get -qq install --no-install-recommends "${absent[@]}" >/dev/null </dev/null
}

# conda_install FOLDER SPEC...: makes $cache/FOLDER hold those packages.
conda_install() {
  local prefix=$cache/$1 client
  shift
  [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]] && return 0
  client=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  echo "convene: installing $* from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=$cache/conda "$client" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" \
    >/dev/null </dev/null && echo "$*" >"$prefix/.installed"
}
