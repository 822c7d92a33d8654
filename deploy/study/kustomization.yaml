# A study from the bucket, with its results written back there. Set the two keys, and a name for each run.
namespace: spotcore
nameSuffix: -study
resources: [../base/job]
components: [../images]
patches:
  - patch: |
      apiVersion: batch/v1
      kind: Job
      metadata: {name: spotcore}
      spec:
        backoffLimit: 6
        podFailurePolicy:
          rules:
            - action: FailJob # bad input stays bad
              onExitCodes: {operator: In, values: [2]}
            - action: Ignore # an evicted pod is replaced, and does not count
              onPodConditions: [{type: DisruptionTarget, status: "True"}]
            - action: Count # a service or the store was away: try again, after a growing pause
              onExitCodes: {operator: In, values: [75]}
        template:
          spec:
            containers:
              - name: job
                command:
                  - spotcore
                  - study
                  - --bucket
                  - studies/example/samples.csv
                  - --out=results/example
                  - --server=spot-model=spotcore-spot-model:50051
                  - --server=matcher=spotcore-matcher:50051
                  - --server=classifier=spotcore-classifier:50051
                env:
                  - {name: SPOTCORE_THREADS, value: "8"} # gels under way at once
                resources:
                  requests: {cpu: 500m, memory: 1Gi}
                  limits: {cpu: "2", memory: 4Gi}
