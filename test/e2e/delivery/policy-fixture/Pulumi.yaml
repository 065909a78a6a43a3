name: backed-up
runtime: nodejs
