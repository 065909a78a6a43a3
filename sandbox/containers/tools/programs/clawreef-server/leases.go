package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"sync"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// hold competes for a lease until ctx ends. As in ClawManager, having no way to the API is only a warning.
func hold(ctx context.Context, done *sync.WaitGroup, namespace, name string) {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Printf("Warning: there is no Kubernetes client: %v", err)
		return
	}
	host, _ := os.Hostname()
	election := leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  meta.ObjectMeta{Namespace: cmp.Or(namespace, "clawmanager-system"), Name: name},
			Client:     coordination.NewForConfigOrDie(config),
			LockConfig: resourcelock.ResourceLockConfig{Identity: cmp.Or(os.Getenv("POD_NAME"), host)},
		},
		LeaseDuration:   15 * time.Second,
		RenewDeadline:   10 * time.Second,
		RetryPeriod:     2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { log.Printf("Leading %s", name) },
			OnStoppedLeading: func() {},
		},
	}
	done.Add(1)
	go func() {
		defer done.Done()
		for ctx.Err() == nil {
			leaderelection.RunOrDie(ctx, election)
		}
	}()
}
