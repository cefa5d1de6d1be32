name: starter-name
description: Plans a change, makes it, and has it checked.
inputs:
  task:
    type: string
    description: What to change.
    default: Fix the worst bug that you can find.
  review:
    type: boolean
    description: Ask before the plan is carried out.
    default: false
steps:
  - id: plan
    agent: 'Write a short plan for this task, and change nothing yet: ${{ inputs.task }}'
    sandbox: readonly
  - id: review
    if: inputs.review
    approve: ${{ steps.plan.output }}
    onFailure:
      goto: plan
      maxRounds: 3
  - id: change
    agent: 'Carry out this plan: ${{ steps.plan.output }}'
    check:
      agent: 'Check that the changed files do all of this plan and nothing else: ${{ steps.plan.output }}'
      sandbox: readonly
