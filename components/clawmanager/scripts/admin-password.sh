#!/bin/bash
# Gives the user admin the generated password, once for each one generated: a password that the admin chooses later
# stays until the next rotation.
set -euo pipefail

if [[ ! $ADMIN_PASSWORD_HASH =~ ^\$2[aby]\$[0-9]{2}\$[./A-Za-z0-9]{53}$ ]]; then
  echo "ADMIN_PASSWORD_HASH is not a bcrypt hash" >&2
  exit 1
fi

# ClawManager's hash of admin123. It never stays, whatever the record says: a restored table can bring it back.
published=\$2a\$10\$pbenze514mwv3pvQySQBVOsF5J4DBXL2kVo1hLa8JFhQu5x3AKvBi

sql() { MYSQL_PWD=$DB_PASSWORD mysql -h "$DB_HOST" -P "$DB_PORT" -u "$DB_USER" --batch --skip-column-names "$DB_NAME"; }

# One transaction, so that an interrupted run leaves both the password and its record, or neither.
outcome=$(
  sql <<SQL
CREATE TABLE IF NOT EXISTS clawfleet_admin_passwords (fingerprint CHAR(64) CHARACTER SET ascii PRIMARY KEY);
START TRANSACTION;
-- The first of that name: a later one is a directory's user.
SET @admin = (SELECT MIN(id) FROM users WHERE username = 'admin');
INSERT IGNORE INTO clawfleet_admin_passwords
  SELECT SHA2('$ADMIN_PASSWORD_HASH', 256) FROM DUAL WHERE @admin IS NOT NULL;
SET @fresh = ROW_COUNT();
UPDATE users SET password_hash = '$ADMIN_PASSWORD_HASH'
  WHERE id = @admin AND (@fresh = 1 OR password_hash = '$published');
SET @changed = ROW_COUNT();
COMMIT;
SELECT @changed, COUNT(*) FROM clawfleet_admin_passwords WHERE fingerprint = SHA2('$ADMIN_PASSWORD_HASH', 256);
SQL
)

case $outcome in
  1*1) echo "The admin's password is set" ;;
  0*1) echo "The admin's password was set before, and is left as it is" ;;
  *)
    echo "The database has no user named admin, so the generated password could not be set" >&2
    exit 1
    ;;
esac
