package main

import (
	"database/sql"
	"net"
	"os"

	"github.com/go-sql-driver/mysql"
)

// ClawManager's published hash of admin123.
const publishedHash = "$2a$10$pbenze514mwv3pvQySQBVOsF5J4DBXL2kVo1hLa8JFhQu5x3AKvBi"

// Only the tables and columns that clawfleet's own scripts touch.
var migrations = []string{
	`CREATE TABLE IF NOT EXISTS users (
	   id INT AUTO_INCREMENT PRIMARY KEY, username VARCHAR(255) NOT NULL UNIQUE, password_hash VARCHAR(255) NOT NULL,
	   role VARCHAR(16) NOT NULL DEFAULT 'user')`,
	`INSERT IGNORE INTO users (username, password_hash, role) VALUES ('admin', '` + publishedHash + `', 'admin')`,
	`CREATE TABLE IF NOT EXISTS system_image_settings (
	   id INT AUTO_INCREMENT PRIMARY KEY, instance_type VARCHAR(50) NOT NULL, runtime_type VARCHAR(16) NOT NULL,
	   display_name VARCHAR(255) NOT NULL, image VARCHAR(500) NOT NULL, is_enabled BOOLEAN NOT NULL DEFAULT TRUE)`,
}

func openDatabase() (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(os.Getenv("DB_HOST"), os.Getenv("DB_PORT"))
	config.User, config.Passwd, config.DBName = os.Getenv("DB_USER"), os.Getenv("DB_PASSWORD"), os.Getenv("DB_NAME")
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	for _, statement := range migrations {
		if _, err := db.Exec(statement); err != nil {
			return nil, err
		}
	}
	return db, nil
}
