package wiring

// SettingComparer is an application manager that can compare a property with what an earlier run
// recorded, perhaps under a release in which the property, or a field of it, did not exist.
type SettingComparer interface {
	// SettingUnchanged takes the recorded value as JSON, or empty if there is none. Whatever the
	// record lacks is taken to have had its default.
	SettingUnchanged(component, property, recorded string) bool
}
