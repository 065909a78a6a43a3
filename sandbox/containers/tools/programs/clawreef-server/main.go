// Stands in for ClawManager's server where its image cannot be had. It keeps the habits that a deployment must
// cope with: it dials MySQL once and exits if that fails, seeds a published password, opens its port only after
// that, takes two leases, and gives them up on SIGTERM but not on SIGQUIT.
package main

import (
	"cmp"
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

func main() {
	db, err := openDatabase()
	if err != nil {
		log.Fatalf("Failed to initialize database: %v", err)
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	var leases sync.WaitGroup
	hold(ctx, &leases, os.Getenv("POD_NAMESPACE"), "clawmanager-controlplane-leader")
	if os.Getenv("RUNTIME_SCHEDULER_ENABLED") != "false" {
		hold(ctx, &leases, os.Getenv("RUNTIME_NAMESPACE"), "clawmanager-runtime-scheduler")
	}

	go func() { log.Fatal(http.ListenAndServe(cmp.Or(os.Getenv("SERVER_ADDRESS"), ":9001"), routes(db))) }()
	<-ctx.Done()
	leases.Wait()
	log.Print("Server exited cleanly")
}
