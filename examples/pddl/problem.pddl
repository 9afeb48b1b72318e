(define (problem one-letter)
  (:domain post)
  (:objects r1 - robot  hall office lab - room  invoice - letter)
  (:init
    (robot_at r1 hall)
    (lies_in invoice lab)
    (door hall office) (door office hall)
    (door hall lab) (door lab hall))
  (:goal (lies_in invoice office)))
