#!/usr/bin/env bash
# dist.sh VERSION XZ_LEVEL: packs what make has built, with a Java runtime, into dist/.
set -euo pipefail
shopt -s nullglob

readonly LIMIT_BYTES=45000000
# java.instrument and java.management are for AssertJ and JUnit; jdk.unsupported for Byte Buddy;
# jdk.compiler for a user's own plan programs.
readonly MODULES=java.base,java.logging,java.xml,java.sql,java.management,java.instrument,jdk.unsupported,jdk.compiler
name=ranksum-$1
stage=build/stage/$name
archive=dist/$name.tar.xz

# xz packs classes several times better than a jar's own compression, and they load sooner too.
store_jars() {
  local target=$1 jar stored unpacked
  shift
  for jar; do
    stored=build/stored/${jar##*/}
    if [[ ! -f $stored || $jar == */ranksum.jar || $jar == */mpi.jar ]]; then
      unpacked=$(mktemp -d)
      unzip -qo "$jar" -d "$unpacked"
      rm -f "$stored"
      (cd "$unpacked" && zip -0qrX "$OLDPWD/$stored" .)
      rm -rf "$unpacked"
    fi
    cp "$stored" "$target"
  done
}

make_runtime() {
  local key
  key=$(cat "$JAVA_HOME/release" - <<<"$MODULES" | cksum)
  if [[ $(cat build/runtime.key 2>/dev/null) != "$key" ]]; then
    rm -rf build/runtime
    "$JAVA_HOME/bin/jlink" --add-modules "$MODULES" --no-header-files --no-man-pages --exclude-files '**/ct.sym' --output build/runtime
    echo "$key" >build/runtime.key
  fi
  cp -a build/runtime "$stage/runtime"
}

add_tests() {
  local jar
  cp -r java/target/test-classes "$stage/lib/test/classes"
  # The architecture test says nothing about a machine, and its library is large.
  find "$stage/lib/test/classes" -name 'ArchitectureTest*' -delete
  for jar in java/target/test-lib/*.jar; do
    [[ -e $stage/lib/${jar##*/} ]] || store_jars "$stage/lib/test" "$jar"
  done
  for jar in build/lib/test/*.so; do cp "$jar" "$stage/lib/test"; done
}

rm -rf build/stage "$archive"
mkdir -p dist build/stored "$stage/lib/test"
for item in launch include python benchmarks hostfiles docs examples README.md LICENSE; do
  [[ ! -e $item ]] || cp -r "$item" "$stage"
done
cp -r --parents results/reference "$stage"
rm -r "$stage/launch/setup" "$stage/launch/parts/setup"
find "$stage" -name __pycache__ -prune -exec rm -r {} +
rm "$stage/python/pyproject.toml"
cp -r build/lib/native "$stage/lib"
store_jars "$stage/lib" build/lib/*.jar
make_runtime
add_tests

if [[ -n ${NVCC:-} ]]; then
  kernels="CUDA $(<build/lib/native/cuda-version) kernels:$(grep -o 'code=[a-z_0-9]*' build/obj/gpu-flags | sed 's/code=/ /' | tr -d '\n')"
else
  kernels="Built without CUDA kernels (no nvcc): only --device host works."
fi
printf '%s\n' "ranksum $1" "$kernels" >"$stage/BUILD.txt"

# The cache names each jar's time, which tar keeps to the second.
touch -d "@$(($(date +%s) - 2))" "$stage"/lib/*.jar
mk/train.sh "$stage/launch/ranksum" "$stage/lib/ranksum.aot"

tar -C build/stage --owner=0 --group=0 --sort=name -c "$name" | xz "-$2" --threads=0 >"$archive"
bytes=$(wc -c <"$archive")
echo "$archive: $((bytes / 100000)) MB. $kernels" | sed -E 's/([0-9]) MB/.\1 MB/'
if ((bytes > LIMIT_BYTES && $2 >= 9)); then
  echo "The archive is above its limit of 45 MB." >&2
  exit 1
fi
