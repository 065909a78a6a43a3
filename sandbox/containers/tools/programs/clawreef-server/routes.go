package main

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"

	"golang.org/x/crypto/bcrypt"
)

type account struct{ Username, Password string }

// An action's result is the reply's data, or for a status of 400 and above its error.
type action func(account) (status int, result any)

func (act action) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	var given account
	var status, result = http.StatusBadRequest, any("a username and a password are required")
	if json.NewDecoder(request.Body).Decode(&given) == nil && given.Username != "" && given.Password != "" {
		status, result = act(given)
	}
	reply := map[string]any{"success": true, "data": result}
	if status >= 400 {
		reply = map[string]any{"success": false, "error": result}
	}
	writer.Header().Set("Content-Type", "application/json")
	writer.WriteHeader(status)
	_ = json.NewEncoder(writer).Encode(reply)
}

func routes(db *sql.DB) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /api/v1/auth/login", action(func(given account) (int, any) {
		var hash []byte
		err := db.QueryRow("SELECT password_hash FROM users WHERE username = ?", given.Username).Scan(&hash)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return http.StatusInternalServerError, err.Error()
		}
		if bcrypt.CompareHashAndPassword(hash, []byte(given.Password)) != nil {
			return http.StatusUnauthorized, "invalid username or password"
		}
		return http.StatusOK, map[string]string{"access_token": rand.Text(), "refresh_token": rand.Text()}
	}))
	// Open to all, as in ClawManager: only the edge closes it.
	mux.Handle("POST /api/v1/auth/register", action(func(given account) (int, any) {
		hash, err := bcrypt.GenerateFromPassword([]byte(given.Password), bcrypt.DefaultCost)
		if err == nil {
			_, err = db.Exec("INSERT INTO users (username, password_hash) VALUES (?, ?)", given.Username, hash)
		}
		if err != nil {
			return http.StatusInternalServerError, err.Error()
		}
		return http.StatusCreated, map[string]string{"username": given.Username}
	}))
	return mux
}
