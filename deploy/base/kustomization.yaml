resources:
  - common
  - synth
  - spot-model
  - ae-inference
  - array-segmentation
  - matcher
  - classifier
  - tf-serving
