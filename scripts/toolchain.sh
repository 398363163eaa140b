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
