//! Travel beyond a grid's box.
//!
//! A [`FarTrip`] searches a coarse map of slopes for a route, and hands that out in legs: through the box where there is
//! one, and probed with rays elsewhere. A [`Glider`] moves a body over land that has no colliders, and puts it back on
//! valid ground. Neither makes its caller wait for heights. Those are computed on a worker, and cached by the terrain.

mod barriers;
mod flight;
mod glider;
mod grid_leg;
mod ground;
mod land;
mod landing;
mod local_search;
mod open_leg;
mod probe;
mod route;
mod router;
mod slope_map;
mod slope_search;
mod traveller;
mod trip;

pub use glider::Glider;
pub use land::{HeightSource, Land, LandVersion, VertexSquare};
pub use landing::LandingSite;
pub use traveller::Traveller;
pub use trip::{FarTrip, Leg, LegRequest, TripFailure};
