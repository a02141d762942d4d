//! Converts between an object's properties and the settings of the same names.

use godot::builtin::AnyArray;
use godot::classes::{Curve, Image, Noise, ResourceLoader, Texture2D};
use godot::global::Error;
use godot::obj::NewGd;
use godot::prelude::*;
use karst_base::SettingError;
use karst_terrain::fields::{Field, Fields, Source, TextureSource};
use karst_terrain::learned::TerrainModel;
use karst_terrain::masks::{Mask, MaskInput};

use crate::elevation_map::KarstElevationMap;
use crate::footprint::Anchor;
use crate::functions::{read_noise, read_script};
use crate::mask::KarstMask;
use crate::mask_shape::ShapeAnchor;
use crate::pictures::Pictures;
use karst_scene::convert::shortest;
use karst_scene::last_error::Failure;
use karst_scene::model::KarstModel;
use karst_scene::threads::check_access;
use karst_scene::watched::Watched;

/// What a reading has depended on, besides plain properties.
#[derive(Default)]
pub struct Dependencies {
    /// Each of these emits `changed`.
    pub resources: Vec<Gd<Resource>>,
    /// The nodes of flatten layers, by their paths.
    pub anchors: Vec<(String, Option<Anchor>)>,
    /// Each tells whether something else that gives no notice has changed.
    pub checks: Vec<Box<dyn Fn() -> bool>>,
}

/// Reads the properties of a node, and of the resources that it holds.
pub struct PropertyReader<'a> {
    pictures: &'a Pictures,
    pub owner: Gd<Node3D>,
    /// The shapes of masks are read in the space of this node, which is the owner at first.
    pub terrain: Gd<Node3D>,
    pub dependencies: Dependencies,
}

fn typed<T: FromGodot>(name: &str, value: &Variant) -> Result<T, SettingError> {
    value.try_to().map_err(|_| SettingError(format!("{name} cannot be {value}")))
}

impl<'a> PropertyReader<'a> {
    pub fn new(owner: Gd<Node3D>, pictures: &'a Pictures) -> Self {
        Self { pictures, terrain: owner.clone(), owner, dependencies: Dependencies::default() }
    }

    /// Reads one property of the node.
    pub fn value<T: FromGodot>(&self, name: &str) -> Result<T, SettingError> {
        typed(name, &self.owner.get(name))
    }

    pub fn read_owner(&mut self, settings: &mut dyn Fields) -> Result<(), SettingError> {
        self.read(&self.owner.clone().upcast(), settings)
    }

    pub fn read(&mut self, object: &Gd<Object>, settings: &mut dyn Fields) -> Result<(), SettingError> {
        settings.fields().into_iter().try_for_each(|(name, field)| self.read_field(object, name, field))
    }

    fn read_field(
        &mut self,
        object: &Gd<Object>,
        name: &'static str,
        field: Field,
    ) -> Result<(), SettingError> {
        let value = &object.get(name);
        if value.get_type() == VariantType::OBJECT {
            self.dependencies.resources.extend(value.try_to::<Gd<Resource>>());
        }
        match field {
            Field::Bool(field) => *field = typed(name, value)?,
            Field::Int(field) => *field = typed(name, value)?,
            Field::Float(field) => *field = typed::<f64>(name, value)? as f32,
            Field::Choice(field) => field.choose(name, typed(name, value)?)?,
            Field::Pair(field) => *field = typed::<Vector2>(name, value)?.to_array(),
            Field::IntPair(field) => *field = typed::<Vector2i>(name, value)?.to_array(),
            Field::Rect(field) => {
                let Rect2 { position, size } = typed(name, value)?;
                *field = [position.x, position.y, size.x, size.y];
            }
            Field::Color(field) => {
                let Color { r, g, b, .. } = typed(name, value)?;
                *field = [r, g, b];
            }
            Field::Name(field) => field.0 = typed::<GString>(name, value)?.to_string(),
            Field::Texture(field) => {
                if let Some(texture) = typed::<Option<Gd<Texture2D>>>(name, value)? {
                    let id = Some(texture.instance_id().to_i64());
                    *field = TextureSource { path: own_file(&texture.get_path()), id };
                }
            }
            Field::NodePath(field) => *field = typed::<NodePath>(name, value)?.to_string(),
            Field::Curve(field) => {
                *field = typed::<Option<Gd<Curve>>>(name, value)?.as_ref().map(points_of).unwrap_or_default()
            }
            Field::Picture(field) => {
                if let Some(picture) = typed::<Option<Gd<Resource>>>(name, value)? {
                    let data = Some(self.pictures.raster(name, &picture, &self.owner)?);
                    *field = Source { path: own_file(&picture.get_path()), data };
                }
            }
            Field::Elevation(field) => {
                if let Some(map) = typed::<Option<Gd<KarstElevationMap>>>(name, value)? {
                    *field = Source {
                        path: own_file(&map.bind().origin()),
                        data: map.bind().elevation().map_err(SettingError)?,
                    };
                }
            }
            Field::Model(field) => {
                if let Some(model) = typed::<Option<Gd<KarstModel>>>(name, value)? {
                    let network = model
                        .bind()
                        .network(TerrainModel::read)
                        .map_err(|failure| SettingError(failure.message))?;
                    *field = Source { path: own_file(&model.get_path()), data: Some(network) };
                }
            }
            Field::Noise(field) => {
                if let Some(noise) = typed::<Option<Gd<Noise>>>(name, value)? {
                    let own_seed: i64 = typed("seed", &object.get("seed"))?;
                    *field = read_noise(&noise, own_seed.wrapping_add(self.value("seed")?))?;
                }
            }
            Field::Script(field) => *field = read_script(object, &mut self.dependencies)?,
            Field::Masks(field) => *field = self.read_masks(object, name)?,
        }
        Ok(())
    }

    /// Reads an array. A script can change one in place, so it is also compared later.
    pub fn slots(&mut self, object: &Gd<Object>, name: &'static str) -> Result<Vec<Variant>, SettingError> {
        let array = typed::<AnyArray>(name, &object.get(name))?;
        let slots: Vec<Variant> = array.iter_shared().collect();
        let seen = slots.clone();
        self.dependencies.checks.push(Box::new(move || !array.iter_shared().eq(seen.iter().cloned())));
        Ok(slots)
    }

    pub fn read_masks(&mut self, object: &Gd<Object>, name: &'static str) -> Result<Vec<Mask>, SettingError> {
        let slots = self.slots(object, name)?;
        // The inspector adds an empty slot before a mask is chosen. It stays in the list, so that errors count right.
        let read = |(index, slot): (usize, &Variant)| {
            let mask = slot
                .try_to()
                .map_or(Ok(Mask { enabled: false, ..Mask::default() }), |mask| self.read_mask(mask));
            mask.map_err(|cause| SettingError(format!("in mask {index}, {cause}")))
        };
        slots.iter().enumerate().map(read).collect()
    }

    fn read_mask(&mut self, resource: Gd<KarstMask>) -> Result<Mask, SettingError> {
        let mut mask = Mask::default();
        self.read(&resource.upcast(), &mut mask)?;
        mask.check_ranges()?;
        if mask.reads(MaskInput::Shape) && !mask.node.is_empty() {
            check_access(&self.owner, "its node")?;
            let (owner, terrain, path) = (self.owner.clone(), self.terrain.clone(), mask.node.clone());
            let find = move || ShapeAnchor::find(&owner, &terrain, &path);
            let anchor = find();
            let shape = anchor.shape(&mask);
            self.dependencies.resources.extend(anchor.resources());
            self.dependencies.checks.push(Box::new(move || find() != anchor));
            mask.shape = shape?;
        }
        Ok(mask)
    }
}

/// These three make a property's first value from a setting's default.
pub fn number(value: f32) -> Watched<f64> {
    Watched::new(shortest(value))
}

pub fn pair(value: [f32; 2]) -> Watched<Vector2> {
    Watched::new(Vector2::from_array(value))
}

pub fn color([red, green, blue]: [f32; 3]) -> Watched<Color> {
    Watched::new(Color::from_rgb(red, green, blue))
}

pub fn own_file(path: &GString) -> Option<String> {
    (!path.is_empty() && !path.contains("::")).then(|| path.to_string())
}

/// The curve's domain is stretched to go from 0 to 1.
fn points_of(curve: &Gd<Curve>) -> Vec<[f32; 4]> {
    let first = curve.get_min_domain();
    let span = curve.get_domain_range();
    let point = |index| {
        let Vector2 { x, y } = curve.get_point_position(index);
        [
            (x - first) / span,
            y,
            curve.get_point_left_tangent(index) * span,
            curve.get_point_right_tangent(index) * span,
        ]
    };
    (0..curve.get_point_count()).map(point).collect()
}

fn curve_of(points: &[[f32; 4]]) -> Gd<Curve> {
    let mut curve = Curve::new_gd();
    curve.set_min_value(points.iter().fold(0.0, |low, point| point[1].min(low)));
    curve.set_max_value(points.iter().fold(1.0, |high, point| point[1].max(high)));
    for &[x, y, left, right] in points {
        curve.add_point_ex(Vector2::new(x, y)).left_tangent(left).right_tangent(right).done();
    }
    curve
}

/// Returns each setting but a script as a property's name and value. The files that it names are loaded.
pub fn properties(settings: &mut dyn Fields) -> Result<Vec<(&'static str, Variant)>, Failure> {
    let value = |field: Field| -> Result<Option<Variant>, Failure> {
        Ok(Some(match field {
            Field::Bool(value) => value.to_variant(),
            Field::Int(value) => value.to_variant(),
            Field::Float(value) => shortest(*value).to_variant(),
            Field::Choice(value) => value.index().to_variant(),
            Field::Pair(value) => Vector2::from_array(*value).to_variant(),
            Field::IntPair(value) => Vector2i::from_array(*value).to_variant(),
            Field::Rect(&mut [x, y, width, height]) => {
                Rect2::from_components(x, y, width, height).to_variant()
            }
            Field::Color(&mut [red, green, blue]) => Color::from_rgb(red, green, blue).to_variant(),
            Field::Name(name) => name.0.to_variant(),
            Field::Texture(source) => source
                .path
                .as_deref()
                .map(|path| load_file::<Texture2D>(path, "texture"))
                .transpose()?
                .to_variant(),
            Field::NodePath(path) => NodePath::from(&*path).to_variant(),
            Field::Curve(points) => (!points.is_empty()).then(|| curve_of(points)).to_variant(),
            Field::Picture(source) => source.path.as_deref().map(load_picture).transpose()?.to_variant(),
            Field::Elevation(source) => source.path.as_deref().map(load_map).transpose()?.to_variant(),
            Field::Model(source) => source
                .path
                .as_deref()
                .map(|path| load_file::<KarstModel>(path, "model"))
                .transpose()?
                .to_variant(),
            Field::Noise(source) => {
                source.path.as_deref().map(|path| load_file::<Noise>(path, "noise")).transpose()?.to_variant()
            }
            Field::Masks(masks) => resources_of::<KarstMask>(masks)?.to_variant(),
            Field::Script(_) => return Ok(None),
        }))
    };
    let named = |(name, field)| Ok(value(field)?.map(|value| (name, value)));
    settings.fields().into_iter().map(named).filter_map(Result::transpose).collect()
}

/// Makes a resource of each of some settings.
pub fn resources_of<T: Inherits<Resource> + NewGd>(all: &mut [impl Fields]) -> Result<Array<Gd<T>>, Failure> {
    let resource_of = |settings| {
        let resource = T::new_gd();
        for (name, value) in properties(settings)? {
            resource.clone().upcast::<Resource>().set(name, &value);
        }
        Ok(resource)
    };
    all.iter_mut().map(|settings| resource_of(settings as &mut dyn Fields)).collect()
}

fn load_picture(path: &str) -> Result<Gd<Resource>, Failure> {
    let mut loader = ResourceLoader::singleton();
    let kind = ["Texture2D", "Image"].into_iter().find(|kind| loader.exists_ex(path).type_hint(*kind).done());
    let picture = kind.and_then(|kind| loader.load_ex(path).type_hint(kind).done());
    let picture = picture
        .filter(|picture| picture.is_class("Texture2D") || picture.clone().try_cast::<Image>().is_ok());
    picture.ok_or_else(|| {
        Failure::new(Error::ERR_FILE_MISSING_DEPENDENCIES, format!("the project has no texture at {path}"))
    })
}

/// `kind` names the class in an error.
pub fn load_file<T: Inherits<Resource>>(path: &str, kind: &str) -> Result<Gd<T>, Failure> {
    let resource = ResourceLoader::singleton().exists(path).then(|| try_load(path).ok()).flatten();
    resource.ok_or_else(|| {
        Failure::new(Error::ERR_FILE_MISSING_DEPENDENCIES, format!("the project has no {kind} at {path}"))
    })
}

fn load_map(path: &str) -> Result<Gd<KarstElevationMap>, Failure> {
    if let Some(map) = KarstElevationMap::imported(&path.into()) {
        return Ok(map);
    }
    let map = KarstElevationMap::new_gd();
    match KarstElevationMap::load_file(map.clone(), path.into()) {
        Error::OK => Ok(map),
        _ => Err(Failure::new(Error::ERR_FILE_MISSING_DEPENDENCIES, map.bind().get_last_error())),
    }
}
