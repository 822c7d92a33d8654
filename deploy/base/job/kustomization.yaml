# A command that runs once, as a client of the services and of the store.
resources: [job.yaml]
