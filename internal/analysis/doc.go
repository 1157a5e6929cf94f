// Package analysis runs one event's share of a job with samples, weights or variations.
//
// A [Table] says what is fixed before the first event; package job/variations makes it from the graph. An
// [Event] is the state in one slot. The scheduler takes an event through the graph once for the nominal, and
// then once more for each variation that changed a value in this event. Each time is a pass. Passes follow
// one another in the same slot, with the cells of the products that may change exchanged for spare ones. In a
// pass an algorithm runs again only if one of its inputs differs from the nominal, or if the nominal never
// reached it. Otherwise it is replayed: its decision, products and fills are the nominal's.
//
// Fills wait until the end of their pass, when every weight factor is known, and then go to the [Split] of
// their histogram. Sums stay exact for each sample, and are scaled only when they are read.
package analysis
