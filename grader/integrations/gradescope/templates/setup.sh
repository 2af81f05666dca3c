#!/usr/bin/env bash
# Gradescope runs this once, as root, to build its image. It installs the versions that built the zip.
set -euo pipefail
umask 022  # student code may run as another user, who must be able to read Python and its libraries
root=${AUTOGRADER_ROOT:-/autograder}
version=$(cat "$root/source/python-version.txt")

# The arguments are the package's names on Ubuntu, and on Fedora and Rocky Linux.
install_package() {
    if command -v apt-get >/dev/null; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$1"
    else
        dnf install -y "$2"
    fi
}

python=python${version%.*}
if [ "$("$python" -c 'import ensurepip, platform; print(platform.python_version())' 2>/dev/null)" != "$version" ]; then
    python3 -m pip --version || install_package python3-pip python3-pip
    python3 -m pip install --no-cache-dir --target "$root/uv" uv
    export UV_PYTHON_INSTALL_DIR=$root/python
    "$root/uv/bin/uv" python install --no-bin "$version"
    python=$("$root/uv/bin/uv" python find --managed-python "$version")
fi
"$python" -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")' 2>/dev/null || install_package libseccomp2 libseccomp

"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --no-cache-dir -r "$root/source/requirements.txt"
