#!/bin/bash
# Puts the configured desktop images into ClawManager's settings, once for each change: what an admin chooses there
# later stays until the next one.
set -euo pipefail

for image in "$OPENCLAW_IMAGE" "$HERMES_IMAGE"; do
  # The column holds 500 characters, and none of these means anything in an SQL string.
  if [[ ${#image} -gt 500 || $image == *[^A-Za-z0-9._/:@-]* ]]; then
    echo "Not an image reference of up to 500 characters: $image" >&2
    exit 1
  fi
done

sql() { MYSQL_PWD=$DB_PASSWORD mysql -h "$DB_HOST" -P "$DB_PORT" -u "$DB_USER" --batch --skip-column-names "$DB_NAME"; }

# One transaction, so that an interrupted run leaves both the image and its record, or neither.
apply() {
  local type=$1 title=$2 image=$3
  [[ -n $image ]] || return 0
  sql <<SQL
CREATE TABLE IF NOT EXISTS clawfleet_desktop_images (
  instance_type VARCHAR(50) PRIMARY KEY, image VARBINARY(500) NOT NULL, setting_id INT
) CHARACTER SET ascii;
START TRANSACTION;
SET @fresh = NOT EXISTS (SELECT 1 FROM clawfleet_desktop_images WHERE instance_type = '$type' AND image = '$image');
SET @ours = (SELECT setting_id FROM clawfleet_desktop_images WHERE instance_type = '$type');
-- Of several desktops, the one set before, else the first: later ones are the admin's own.
SET @id = (
  SELECT id FROM system_image_settings WHERE instance_type = '$type' AND runtime_type = 'desktop'
  ORDER BY id <=> @ours DESC, id LIMIT 1
);
UPDATE system_image_settings SET image = '$image' WHERE @fresh AND id = @id;
-- With no row, ClawManager offers a built-in desktop unless the whole type is disabled.
SET @enabled = (SELECT COALESCE(MAX(is_enabled), TRUE) FROM system_image_settings WHERE instance_type = '$type');
INSERT INTO system_image_settings (instance_type, runtime_type, display_name, image, is_enabled)
  SELECT '$type', 'desktop', '$title', '$image', @enabled FROM DUAL WHERE @fresh AND @id IS NULL;
REPLACE INTO clawfleet_desktop_images SELECT '$type', '$image', COALESCE(@id, LAST_INSERT_ID()) FROM DUAL WHERE @fresh;
COMMIT;
SELECT IF(@fresh, '$title is set to $image', '$title was set before, and is left as it is');
SQL
}

apply openclaw "OpenClaw Pro" "$OPENCLAW_IMAGE"
apply hermes "Hermes Pro" "$HERMES_IMAGE"
