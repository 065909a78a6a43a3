description: What a clawfleet stack must be before it is deployed
runtime: nodejs
