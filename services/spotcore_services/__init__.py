"""The six gRPC services. Each decodes a request, calls the library and encodes the reply."""
