#!/bin/bash
# Withdraws the instance types whose Lite form has no runtime here. ClawManager's page offers a type as Lite while any
# of its images is enabled, so its desktops go too. One that an admin adds afterwards stays.
set -euo pipefail

MYSQL_PWD=$DB_PASSWORD mysql -h "$DB_HOST" -P "$DB_PORT" -u "$DB_USER" --batch --skip-column-names "$DB_NAME" <<SQL
CREATE TEMPORARY TABLE withdrawn SELECT instance_type FROM system_image_settings WHERE FALSE;
START TRANSACTION;
-- ClawManager offers these two even with no row, until a row says otherwise.
INSERT INTO system_image_settings (instance_type, runtime_type, display_name, image, is_enabled)
  SELECT type, 'gateway', title, CONCAT('ghcr.io/yuan-lab-llm/agentsruntime/', type, '-lite:latest'), TRUE
  FROM (SELECT 'opencode' AS type, 'OpenCode Lite' AS title UNION SELECT 'deepseek-harness', 'DeepSeek Harness Lite') AS known
  WHERE NOT EXISTS (
    SELECT 1 FROM system_image_settings WHERE instance_type = CAST(type AS BINARY) AND runtime_type <> 'desktop'
  );
INSERT INTO withdrawn SELECT DISTINCT instance_type FROM system_image_settings
  WHERE is_enabled AND runtime_type <> 'desktop' AND NOT FIND_IN_SET(instance_type, '$RUNTIME_TYPES')
    AND (display_name LIKE '% Lite' OR instance_type IN ('opencode', 'deepseek-harness'));
UPDATE system_image_settings JOIN withdrawn USING (instance_type) SET is_enabled = FALSE;
COMMIT;
SELECT CONCAT('The instance type ', instance_type, ' is withdrawn: it has no runtime here') FROM withdrawn;
SQL
