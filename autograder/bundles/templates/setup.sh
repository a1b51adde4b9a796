#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail

# The index of torch's CPU build. If it is empty, pip uses its own configuration.
TORCH_INDEX=${TORCH_INDEX-https://download.pytorch.org/whl/cpu}
# 1 accepts a GPU build of torch, which needs more than Gradescope's default 768 MB.
export ALLOW_GPU_TORCH=${ALLOW_GPU_TORCH-0}
# The path of a Python 3.14 that every user can read. If it is empty, uv downloads one.
GRADING_PYTHON=${GRADING_PYTHON-}

# Student code runs as nobody, who must be able to import what is installed here.
umask 022
source_dir=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$source_dir")

exit_with_error() {
    echo "setup.sh: $1" >&2
    exit 1
}

if ! python3 -c 'import ensurepip, ctypes; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-venv libseccomp2
fi

# Gradescope's harness runs on the system's python3, so that stays unchanged.
if [ -z "$GRADING_PYTHON" ]; then
    python3 -m venv "$root/uv"
    "$root/uv/bin/pip" install --no-cache-dir "uv>=0.14"
    export UV_PYTHON_INSTALL_DIR=$root/python
    "$root/uv/bin/uv" python install --no-cache --no-bin --compile-bytecode 3.14 ||
        exit_with_error "uv could not download Python 3.14. Set GRADING_PYTHON to use another copy."
    GRADING_PYTHON=$("$root/uv/bin/uv" python find --no-cache --system --managed-python 3.14)
    rm -r "$root/uv"
fi
"$GRADING_PYTHON" -m venv "$root/venv"

# With TORCH_INDEX as an extra index, pip could choose PyPI's CUDA build instead.
pip_install=("$root/venv/bin/pip" install --no-cache-dir -r "$source_dir/requirements.txt")
"${pip_install[@]}" --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} ||
    exit_with_error "torch could not be installed from ${TORCH_INDEX:-the default index}."
"${pip_install[@]}" "$source_dir"/*.whl
"$root/venv/bin/python" -I -m autograder.grading.image_check
