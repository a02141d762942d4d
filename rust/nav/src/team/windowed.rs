//! Windowed cooperative A* (Silver, 2005): agents reserve the next steps in turn, take half of them, and reserve again in a new order.

use super::graph::Vertex;
use super::reservations::{Horizon, Reservations};
use super::stepping::Mover;
use super::world::World;

const PATIENCE_PER_STEP: u32 = 200;

#[derive(Default)]
pub struct Windowed {
    table: Reservations,
    paths: Vec<Vec<Vertex>>,
    taken: usize,
}

impl Mover for Windowed {
    fn wishes(&mut self, world: &mut World, places: &[Vertex]) -> Vec<Vertex> {
        let is_kept = |(path, place): (&Vec<Vertex>, &Vertex)| path.get(self.taken) == Some(place);
        if self.paths.is_empty()
            || self.taken >= world.settings.window.div_ceil(2) as usize
            || !self.paths.iter().zip(places).all(is_kept)
        {
            self.reserve(world, places);
        }
        self.taken += 1;
        self.paths.iter().map(|path| path[self.taken.min(path.len() - 1)]).collect()
    }
}

impl Windowed {
    fn reserve(&mut self, world: &mut World, places: &[Vertex]) {
        let (window, mut order) = (world.settings.window, (0..places.len()).collect::<Vec<_>>());
        world.shuffle(&mut order);
        // Those who have arrived come last, and so give way.
        order.sort_by_key(|&agent| places[agent] == world.goals[agent]);
        (self.paths, self.taken) = (places.iter().map(|&place| vec![place]).collect(), 0);
        for agent in order {
            // One that is boxed in stands still, and those who would run into it are stopped.
            if let Some(path) = self.table.find(
                world,
                agent,
                places[agent],
                Horizon::Window(window),
                PATIENCE_PER_STEP * window,
            ) {
                self.table.add(&world.graph, agent, &path);
                self.paths[agent] = path;
            }
        }
        self.paths
            .iter()
            .filter(|path| path.len() > 1)
            .for_each(|path| self.table.remove(&world.graph, path));
    }
}
