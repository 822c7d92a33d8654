# One service by itself. Any of the six goes in place of matcher; see docs/kubernetes.md.
namespace: spotcore
resources:
  - ../../base/common
  - ../../base/matcher
components:
  - ../../outside-store
  - ../../images
