# Sourced by the project's scripts: finds or installs a JDK 25 and Maven.
# shellcheck shell=bash
# shellcheck source=scripts/packages.sh
. "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

find_jdk() {
  local home on_path
  on_path=$(readlink -f "$(command -v javac)" 2>/dev/null) || :
  for home in "${JAVA_HOME-}" "${on_path%/bin/javac}" /usr/lib/jvm/* /opt/*jdk* ~/.sdkman/candidates/java/* "$cache/jdk/lib/jvm"; do
    if [[ -x $home/bin/javac ]] && grep -qs '^JAVA_VERSION="25[."]' "$home/release"; then
      export JAVA_HOME=$home
      return 0
    fi
  done
  return 1
}

find_maven() {
  maven_command=$(command -v mvn || command -v "$cache/maven/bin/mvn")
}

# Sets JAVA_HOME, and makes `maven` usable.
require_toolchain() {
  [[ $(uname) == Linux ]] || { echo "convene: Convene runs on Linux only" >&2; return 1; }
  find_jdk || { conda_install jdk openjdk=25 || debian_install openjdk-25-jdk-headless 2>/dev/null; find_jdk; } || {
    echo "convene: found no JDK 25; set JAVA_HOME to one, or put micromamba on PATH and it will be fetched from conda-forge" >&2
    return 1
  }
  find_maven || { conda_install maven maven || debian_install maven; find_maven; } || {
    echo "convene: found no Maven; install it (sudo apt-get install maven) and run this again" >&2
    return 1
  }
}

maven() { "$maven_command" --batch-mode --no-transfer-progress "$@"; }

oldest_glibc=2.17

find_c_compiler() {
  c_compiler=$(command -v "${CC:-cc}" || command -v "${CC:-gcc}" || command -v "${CC:-clang}" ||
    command -v "${CC:-$cache/gcc/bin/gcc}")
}

# Sets the array c_command to a C compiler with the project's flags, and c_arch to the processor that it
# builds for. CC may name a cross compiler. With conda-forge's sysroot, the result runs on glibc 2.17 and
# later; where that cannot be had, it needs this machine's glibc.
require_c_compiler() {
  find_c_compiler || { conda_install gcc gcc || debian_install gcc libc6-dev; find_c_compiler; } || {
    echo "convene: found no C compiler; install gcc (sudo apt-get install gcc) or set CC, and run this again" >&2
    return 1
  }
  c_arch=$("$c_compiler" -dumpmachine)
  c_arch=${c_arch%%-*}
  c_command=("$c_compiler" -std=gnu11 -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -fPIC -fvisibility=hidden -pthread)
  local sysroot=$cache/sysroot-$c_arch/$c_arch-conda-linux-gnu/sysroot
  if conda_install "sysroot-$c_arch" "sysroot_linux-${c_arch#x86_}=$oldest_glibc"; then
    # Without -B, the compiler takes this machine's start-up files and libraries.
    c_command+=("--sysroot=$sysroot" "-B$sysroot/usr/lib64" "-L$sysroot/usr/lib64" "-L$sysroot/lib64")
  fi
}
