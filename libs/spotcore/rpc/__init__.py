"""The gRPC client, the runtime that all services share, and the object store."""
