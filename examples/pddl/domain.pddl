(define (domain post)
  (:requirements :strips :typing :durative-actions)
  (:types robot room letter)
  (:predicates
    (robot_at ?r - robot ?p - room)
    (door ?a ?b - room)
    (lies_in ?l - letter ?p - room)
    (carries ?r - robot ?l - letter))

  (:durative-action move
    :parameters (?r - robot ?from ?to - room)
    :duration (= ?duration 20)
    :condition (and (at start (robot_at ?r ?from)) (over all (door ?from ?to)))
    :effect (and (at start (not (robot_at ?r ?from))) (at end (robot_at ?r ?to))))

  (:durative-action collect
    :parameters (?r - robot ?l - letter ?p - room)
    :duration (= ?duration 5)
    :condition (and (at start (lies_in ?l ?p)) (over all (robot_at ?r ?p)))
    :effect (and (at start (not (lies_in ?l ?p))) (at end (carries ?r ?l))))

  (:durative-action leave
    :parameters (?r - robot ?l - letter ?p - room)
    :duration (= ?duration 5)
    :condition (and (at start (carries ?r ?l)) (over all (robot_at ?r ?p)))
    :effect (and (at start (not (carries ?r ?l))) (at end (lies_in ?l ?p)))))
