#!/bin/bash
echo "clawfleet: changing a live host is not implemented yet" >&2
exit 1
