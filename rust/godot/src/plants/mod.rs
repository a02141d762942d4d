mod l_system;
mod mesh;
