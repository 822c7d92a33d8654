"""The gRPC server that runs any service.

Start at `runtime.serve`, which loads the services, binds the ports and drains. `handlers` surrounds each call,
`access` says who is calling, `observe` has the log and metrics, and `shared_services` the two services of every server.
`inference` and `warming` help the built-in services. `submission` is a submitted study, `study_run` the
process that runs one, and `study_runs` starts those. To write a service, see `spotcore.rpc.service`.
"""

__all__ = [
    "access",
    "handlers",
    "inference",
    "observe",
    "runtime",
    "settings",
    "shared_services",
    "study_run",
    "study_runs",
    "submission",
    "warming",
]
