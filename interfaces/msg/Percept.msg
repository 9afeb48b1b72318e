# One perceived object, such as (block a x 0.5 colour red).

string kind
string name              # Unique in a message, whatever the letter case.
string[] number_names    # Numeric attributes: number_names[i] has the value numbers[i].
float64[] numbers
string[] symbol_names    # Attributes whose value is a word or another object's name.
string[] symbols
bool unseen              # The object is remembered here, not observed just now.
