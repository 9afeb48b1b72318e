float64 inner
float64 outer
