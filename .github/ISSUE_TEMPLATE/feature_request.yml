name: Feature request
description: An operation, a type, a GPU or a tool that wavemma lacks
labels: [enhancement]
body:
  - type: textarea
    id: need
    attributes:
      label: What you are trying to do
      description: The kernel or the job, with its types and sizes, and the GPUs that it must run on.
    validations:
      required: true
  - type: textarea
    id: today
    attributes:
      label: What stands in the way
      description: What you do today instead. If the trouble is speed, give the figures and the command.
    validations:
      required: true
  - type: textarea
    id: proposal
    attributes:
      label: The code that you would like to write
      render: cpp
