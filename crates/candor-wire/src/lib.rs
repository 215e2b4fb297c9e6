//! Internal to Candor: the model APIs' messages as types. No stable API.
