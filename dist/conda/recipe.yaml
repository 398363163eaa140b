# The conda packages, for rattler-build. dist/conda/build runs it.
context:
  version: ${{ env.get("CONVENE_VERSION") }}

recipe:
  name: convene
  version: ${{ version }}

outputs:
  # The archive's files, unchanged: the AOT caches fit only these jars and this Java runtime.
  - package:
      name: convene
    source:
      path: ../target/convene-${{ version }}
      use_gitignore: false
    build:
      # Under libexec, its Java and its libraries cannot collide with those of openjdk or an MPI.
      script: |
        mkdir -p "$PREFIX"/{bin,libexec/convene}
        cp -a bin conf lib runtime "$PREFIX/libexec/convene"
        cp -a share "$PREFIX"
        ln -s ../libexec/convene/bin/convene "$PREFIX/bin/convene"
        cp "$RECIPE_DIR/post-link" "$PREFIX/bin/.convene-post-link.sh"
      # Convene finds its files from its own path, so an installer has nothing to rewrite.
      dynamic_linking:
        binary_relocation: false
      prefix_detection:
        ignore: true
    requirements:
      run:
        - __glibc >=${{ env.get("CONVENE_OLDEST_GLIBC") }}
    about:
      summary: One launcher for parallel jobs of any MPI, with a Java runtime of its own
      license: Apache-2.0 AND GPL-2.0-only WITH Classpath-exception-2.0 AND MIT
      license_file: share/doc/convene/LICENSE

  # A package of its own, so that the command brings no Python into an environment.
  - package:
      name: convene-python
    source:
      - path: ../../python
      - path: ../../LICENSE
    build:
      noarch: python
      script: python -m pip install --no-deps --no-build-isolation .
    requirements:
      host:
        - python 3.10.*
        - pip
        - flit-core >=3.11
      run:
        - python >=3.10
        - cloudpickle >=2.2
        - convene ==${{ version }}
    about:
      summary: A concurrent.futures executor that runs functions and commands as parallel jobs of Convene
      license: Apache-2.0
      license_file: LICENSE
