"""Files that clients and services share, in a folder or in S3.

Start at `buckets`, which reads and writes files by key. On it, `store` keeps uploads under the hash of their
content, and `mirror` runs a study whose files are keys. `publishing` makes results appear whole, using `claims` to
keep other writers out. `credentials` finds the keys to S3, and `operations` stores submitted studies.
"""

__all__ = ["buckets", "claims", "credentials", "mirror", "operations", "publishing", "settings", "store"]
