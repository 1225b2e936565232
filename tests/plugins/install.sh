#!/bin/sh
# Usage: install.sh PYTHON FOLDER
# Installs the tested evaluation tools in FOLDER, which also sees the packages of PYTHON and changes none.
set -eu
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
"$1" -m venv --without-pip "$2"
"$1" -c "$packages" > "$("$2/bin/python" -c "$packages")/project.pth"
# Inspect allows agent-client-protocol 1.2, with which it cannot start an evaluation.
"$2/bin/python" -m pip install --quiet --no-compile deepeval==4.3.1 inspect-ai==0.3.285 agent-client-protocol==0.12.1

# promptfoo's optional packages are mostly providers' clients. The one that it needs is its database's
# native part, which libsql brings into the folder above.
options='--no-audit --no-fund --ignore-scripts --save-exact --loglevel=error'
npm install $options --prefix "$2" libsql@0.5.29
npm install $options --prefix "$2/promptfoo" --omit=optional promptfoo@0.121.20
