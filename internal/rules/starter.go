package rules

import _ "embed" // for Starter

// Starter is a rules file in which every recipe is commented out. Its prose starts with two #, and a recipe's lines with one.
//
//go:embed starter.toml
var Starter string
