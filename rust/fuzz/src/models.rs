//! Model files. Only the header is fuzzed, and it is joined to the numbers of one of Karst's own models.

use std::sync::OnceLock;

use karst_nav::Guide;
use karst_nav::team::Policy;
use karst_terrain::learned::TerrainModel;

pub struct Model(&'static str, OnceLock<Vec<u8>>);

pub static GUIDE: Model = Model("guide", OnceLock::new());
pub static POLICY: Model = Model("policy", OnceLock::new());
pub static LANDFORM: Model = Model("hills", OnceLock::new());

impl Model {
    fn header_and_numbers(&self) -> (&[u8], &[u8]) {
        let bytes =
            self.1.get_or_init(|| crate::file(&format!("addons/karst/models/{}.safetensors", self.0)));
        let (length, rest) = bytes.split_first_chunk().expect("it is a model");
        rest.split_at(u64::from_le_bytes(*length) as usize)
    }

    pub fn header(&self) -> Vec<u8> {
        self.header_and_numbers().0.to_vec()
    }

    fn with_header(&self, header: &[u8]) -> Vec<u8> {
        [&(header.len() as u64).to_le_bytes(), header, self.header_and_numbers().1].concat()
    }
}

pub fn guide(header: &[u8]) -> Option<()> {
    Guide::read(&GUIDE.with_header(header)).ok().map(drop)
}

pub fn policy(header: &[u8]) -> Option<()> {
    Policy::read(&POLICY.with_header(header)).ok().map(drop)
}

pub fn landform(header: &[u8]) -> Option<()> {
    TerrainModel::read(&LANDFORM.with_header(header)).ok().map(drop)
}
