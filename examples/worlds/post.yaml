# The imported PDDL example. Its second drive fails once, and the agent is restarted on its way.
domain: ../pddl/domain.icarus
facts:
  - (is-robot r1) (is-room hall) (is-room office) (is-room lab) (is-letter invoice)
  - (door hall office) (door office hall) (door hall lab) (door lab hall)
  - (robot_at r1 hall) (lies_in invoice lab)
goal: ["(lies_in invoice office)"]

actions:
  "*do-move": {fails: [2]}

events:
  - {at: 70, agent: crash}
  - {at: 72, agent: answer}   # The user says whether the drive that was cut short has worked.

expect:
  steps:
    - (move r1 hall lab) (collect r1 invoice lab) (move r1 lab hall)
    - (move r1 hall office) (leave r1 invoice office)
  never: ["(lies_in ?letter ?room) (carries ?robot ?letter)"]
