#!/bin/bash
# The real resize2fs, on the unmounted filesystem: growing a mounted one needs a capability that CI's root lacks.
set -euo pipefail
folder=$(findmnt --noheadings --output TARGET "$1")
umount "$folder"
e2fsck -fp "$1"
/sbin/resize2fs "$1"
mount "$1" "$folder"
