#!/usr/bin/env bash
# bash run.sh                         builds .venv once, then runs the study that params.yaml selects
# bash run.sh --config study=smoke    passes options on to Snakemake
# bash run.sh COMMAND...              runs a command in .venv, from the project's folder
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

prefix=$(pwd -P)/.venv
# This file marks .venv as ours. It is empty until the build has succeeded.
stamp=$prefix/emix-ready
# The path counts too, because an environment does not survive a move.
wanted="$(cksum <environment.yml) $prefix"

fail() {
  printf 'Error: %s\n' "$*" >&2
  exit 1
}

conda_pins() { sed -nE 's/^ +- ([A-Za-z0-9_.-]+=[^= ]+).*/\1/p' environment.yml; }
pip_pins() { sed -nE 's/^ +- ([^ ]+==[^ ]+).*/\1/p' environment.yml; }
conda_pins_for_pip() { conda_pins | grep -vE '^(python|conda)=' | sed 's/^pytorch-cpu=/torch=/; s/=/==/'; }

find_installer() {
  for installer in ${EMIX_INSTALLER:-micromamba mamba conda python3.11 python3.12 python3.13 python3}; do
    case $installer in
      *mamba | *conda) "$installer" --version ;;
      *) "$installer" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' ;;
    esac >/dev/null 2>&1 && echo "$installer" && return
  done
  fail "${EMIX_INSTALLER:+EMIX_INSTALLER=$EMIX_INSTALLER does not work. }emix needs micromamba, mamba or conda," \
    "or Python 3.11 or newer with its venv module (Debian: apt install python3-venv). Install one and try again."
}

# The conda program names its Python on its first line, which cannot hold a path with spaces.
mend_conda() {
  case $prefix in *" "*) ;; *) return 0 ;; esac
  local text
  text=$(sed '1s|.*|#!/usr/bin/env python|' "$prefix/bin/conda") && echo "$text" >"$prefix/bin/conda"
}

# conda brings an old C parser, which DVC then uses. It refuses {base: module:Class}, as `dvc exp run -S` writes it.
mend_yaml() { "$prefix/bin/python" -m pip uninstall --yes ruamel.yaml.clib; }

# shellcheck disable=SC2046 # each pin is one word
install_with() {
  case $1 in
    *mamba | *conda)
      mkdir "$prefix/conda-meta" && : >"$prefix/conda-meta/history" &&
        "$1" install --yes --prefix "$prefix" --override-channels --channel conda-forge $(conda_pins) &&
        mend_conda && "$prefix/bin/python" -m pip install $(pip_pins) && mend_yaml
      ;;
    *) "$1" -m venv "$prefix" && "$prefix/bin/python" -m pip install $(conda_pins_for_pip) $(pip_pins) ;;
  esac && "$prefix/bin/python" -m pip install --no-deps --no-build-isolation --editable .
}

build() {
  if [ -e "$prefix" ] && [ ! -e "$stamp" ]; then
    fail "$prefix exists, but run.sh did not make it and will not touch it. Move it away, or install" \
      "into it yourself with: pip install -e '.[workflow]'"
  fi
  local installer
  installer=$(find_installer)
  echo "Building $prefix with $installer. This happens once, and takes a few minutes and about 3 GB." >&2
  { rm -rf "$prefix" && mkdir "$prefix" && : >"$stamp"; } || fail "Cannot write $prefix."
  install_with "$installer" >&2 ||
    fail "$installer could not build the environment; its own message is above. Check the network and the" \
      "free disk space and try again, or choose another way, as in: EMIX_INSTALLER=python3 bash run.sh"
  echo "$wanted" >"$stamp"
}

is_ready() { [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; }

# Packages from elsewhere would stand in for the pinned ones.
unset PYTHONHOME PYTHONPATH
export PYTHONNOUSERSITE=1

if ! is_ready; then
  {
    # A second run.sh waits for the first one's build, where there is flock to wait with.
    flock 9 2>/dev/null || true
    is_ready || build
  } 9<environment.yml
fi

export PATH=$prefix/bin:$PATH
if [ $# -gt 0 ] && [ "${1#-}" = "$1" ]; then
  exec "$@"
elif [ -d "$prefix/conda-meta" ]; then
  exec snakemake --cores all --use-conda "$@"
else
  exec snakemake --cores all "$@"
fi
