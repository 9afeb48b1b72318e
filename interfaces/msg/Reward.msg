# What a task pays for a belief, in place of what the domain pays.

string belief            # A concept's name, such as three-tower, or a literal, such as (on a b).
float64 amount
