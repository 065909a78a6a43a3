// The provider's own entry point embeds generated files that its Go module lacks.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	// The schema serves only `pulumi import` and `.get`, which clawfleet does not use.
	provider.Serve("kubernetes", version.Version, []byte("{}"), nil)
}
