mod common;

use std::sync::Arc;

use glam::IVec3;
use karst_base::Stream;
use karst_nav::team::Policy;
use karst_nav::{
    Algorithm, CellWeights, CoarseGrid, Guide, Octree, PathStatus, PlannerTuning, SearchGrid, SearchSettings,
    Searcher, read_map,
};
use karst_neural::Features;

fn inputs(count: usize) -> Vec<f32> {
    (0..count).map(|index| (index * 7919 % 101) as f32 / 101.0).collect()
}

/// The shipped guide with every number replaced, and without its checksum.
fn garbage(mut number: impl FnMut() -> u16) -> Vec<u8> {
    let mut bytes = common::model("guide");
    let header = u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    let sum = bytes.windows(5).position(|word| word == b"crc32");
    bytes[sum.unwrap()] = b'x';
    bytes[8 + header..].chunks_mut(2).for_each(|half| half.copy_from_slice(&number().to_le_bytes()));
    bytes
}

#[test]
fn the_networks_give_what_pytorch_gave() {
    let guide = Guide::read(&common::model("guide")).unwrap();
    let logits = |size: [usize; 3]| {
        guide
            .logits(&Features { size, values: inputs(size.iter().product::<usize>() * CoarseGrid::CHANNELS) })
    };
    let all = [
        logits([8, 1, 12]),
        logits([4, 8, 4]),
        Policy::read(&common::model("policy")).unwrap().logits(&inputs(7 * Policy::FEATURES)),
    ];
    let lines: Vec<_> = include_str!("model_outputs.txt").lines().collect();
    for (index, ours) in all.iter().enumerate() {
        let theirs: Vec<f32> = lines[index].split(' ').map(|word| word.parse().unwrap()).collect();
        assert_eq!(ours.len(), theirs.len());
        assert!(ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 2e-4 * (1.0 + b.abs())), "{ours:?}");
    }
    assert!(["guide", "policy"].iter().all(|name| common::model(name).len() < 1_000_000));
}

#[test]
fn a_damaged_or_mismatched_file_says_what_is_wrong() {
    let whole = common::model("guide");
    let cause = |bytes: &[u8]| Guide::read(bytes).err().unwrap().to_string();
    let changed = |from: &[u8], to: &[u8]| {
        let mut bytes = whole.clone();
        let at = whole.windows(from.len()).position(|word| word == from).unwrap();
        bytes[at..at + to.len()].copy_from_slice(to);
        bytes
    };
    for length in [0, 7, 100, whole.len() - 1] {
        assert!(cause(&whole[..length]).contains("cut short"));
    }
    assert!(cause(&changed(&whole[whole.len() - 40..], b"\x01\x02\x03")).contains("checksum"));
    assert!(cause(&common::model("policy")).contains("\"Karst policy 1\", but \"Karst guide 1\""));
    assert!(cause(&changed(b"flat.head.bias", b"flat.hxad")).contains("no tensor flat.head.bias"));
    assert!(cause(&changed(b"[2,16]", b"[16,2]")).contains("shape [16, 2]"));
    assert!(cause(&garbage(|| 0x7e00)).contains("finite"));
}

#[test]
fn focal_search_keeps_its_bound_whatever_the_network_says() {
    let mut random = Stream::new(1, "garbage");
    // Small numbers, any finite ones, which overflow on the way, and zeros.
    for (round, mask) in [0xb3ff, 0xfbff, 0].into_iter().cycle().take(12).enumerate() {
        let mut guided = Searcher::default();
        guided.guide = Some(Arc::new(Guide::read(&garbage(|| random.bits() as u16 & mask)).unwrap()));
        let size =
            [IVec3::new(70, 1, 45), IVec3::new(20, 9, 17), IVec3::new(300, 2, 3), IVec3::new(1, 40, 5)]
                [round % 4];
        let mut tree = Octree::new(size);
        common::cells_of(size)
            .filter(|_| random.below(7) == 0)
            .for_each(|cell| _ = tree.set_solid(cell, true));
        let grid = SearchGrid::new(tree);
        for focal_bound in [1.0, 1.05, 1.5].repeat(4) {
            let [start, goal] =
                [(); 2].map(|()| IVec3::from(size.to_array().map(|side| random.below(side as u64) as i32)));
            let find = |searcher: &mut Searcher, algorithm: Algorithm| {
                searcher.find(
                    &grid,
                    &CellWeights::default(),
                    &SearchSettings {
                        tuning: PlannerTuning { focal_bound, ..Default::default() },
                        ..algorithm.into()
                    },
                    start,
                    goal,
                )
            };
            let best = find(&mut Searcher::default(), Algorithm::Dijkstra);
            let focal = find(&mut guided, Algorithm::Focal);
            let corrected = find(&mut guided, Algorithm::AStar);
            assert_eq!([focal.status, corrected.status], [best.status; 2]);
            if best.status == PathStatus::Found {
                assert!(focal.cost <= best.cost * focal_bound + 1e-9);
                common::assert_legal(grid.cells(), &focal, start);
                common::assert_legal(grid.cells(), &corrected, start);
            }
        }
    }
}

#[test]
fn the_coarse_grid_shows_a_thin_wall_and_its_door() {
    let mut tree = Octree::new(IVec3::new(128, 1, 128));
    (0..128).filter(|z| *z != 9).for_each(|z| _ = tree.set_solid(IVec3::new(6, 0, z), true));
    let coarse = CoarseGrid::new(&tree);
    let inputs = coarse.inputs([IVec3::ZERO; 2]).values;
    let openness = |x, z| &inputs[coarse.index(IVec3::new(x, 0, z)) * CoarseGrid::CHANNELS..][..4];
    assert_eq!(
        [openness(0, 0), openness(1, 0), openness(1, 2)],
        [[1.0; 4], [0.75, 0.0, 0.75, 0.75], [0.8125, 0.25, 0.8125, 0.75]]
    );
}

#[test]
fn the_shipped_guide_spares_expansions_on_a_map_that_it_has_not_seen() {
    let [Some(map), Some(scenario)] = ["room-64-64-8.map", "room-64-64-8-random-2.scen"]
        .map(|name| common::public_file(&format!("mapf/{name}")))
    else {
        return;
    };
    let grid = SearchGrid::new(read_map(&map).unwrap());
    let task = common::referee::read_task(&scenario, 40);
    let totals = |algorithm: Algorithm, guide| {
        let mut searcher = Searcher::default();
        let planner = SearchSettings {
            tuning: PlannerTuning { focal_bound: 2.0, ..Default::default() },
            ..algorithm.into()
        };
        searcher.guide = guide;
        let routes = task
            .starts
            .iter()
            .zip(&task.goals)
            .map(|(&start, &goal)| searcher.find(&grid, &CellWeights::default(), &planner, start, goal));
        routes.fold([0.0; 2], |sums, route| [sums[0] + route.expansions as f64, sums[1] + route.cost])
    };
    let plain = totals(Algorithm::AStar, None);
    let guide = Arc::new(Guide::read(&common::model("guide")).unwrap());
    for algorithm in [Algorithm::AStar, Algorithm::Focal] {
        let guided = totals(algorithm, Some(Arc::clone(&guide)));
        assert!(guided[0] < plain[0] / 1.5 && guided[1] < plain[1] * 1.05, "{guided:?} against {plain:?}");
    }
}
