namespace Ur5eIk
{
    /// <summary>
    /// Between the library's axes (x forward, y left, z up) and Unity's (x right, y up, z forward, left-handed).
    /// Units do not change, so angles stay in radians.
    /// </summary>
    public static class UnityAxes
    {
        /// <summary>A position, a linear velocity or a force.</summary>
        public static Vec3 VectorToUnity(Vec3 v) => new Vec3(-v.Y, v.Z, v.X);

        public static Vec3 VectorFromUnity(Vec3 v) => new Vec3(v.Z, -v.X, v.Y);

        /// <summary>
        /// Euler angles, their rates, or an angular velocity. A mirror reverses the sense of a rotation. In degrees,
        /// the angles are what Unity's Quaternion.Euler takes.
        /// </summary>
        public static Vec3 AngularToUnity(Vec3 v) => new Vec3(v.Y, -v.Z, -v.X);

        public static Vec3 AngularFromUnity(Vec3 v) => new Vec3(-v.Z, v.X, -v.Y);

        public static Quat QuaternionToUnity(Quat q) => new Quat(q.Y, -q.Z, -q.X, q.W);

        public static Quat QuaternionFromUnity(Quat q) => new Quat(-q.Z, q.X, -q.Y, q.W);

        /// <summary>A Unity terrain with square cells, as a height map.</summary>
        /// <param name="heights">As TerrainData.GetHeights gives them: [z, x], from 0 to 1.</param>
        /// <param name="spacing">Between two of them, in m: TerrainData.heightmapScale.x.</param>
        /// <param name="fullHeight">What 1 stands for, in m: TerrainData.size.y.</param>
        /// <param name="corner">The terrain's position, along Unity's axes.</param>
        public static HeightMap TerrainFromUnity(float[,] heights, double spacing, double fullHeight, Vec3 corner)
        {
            int rows = heights.GetLength(0);
            int columns = heights.GetLength(1);
            var map = new HeightMap
            {
                Heights = new double[rows, columns],
                Spacing = spacing,
                OriginX = corner.Z,
                OriginY = -(corner.X + (columns - 1) * spacing), // our y runs against Unity's x
            };
            for (int i = 0; i < rows; i++)
            {
                for (int j = 0; j < columns; j++)
                    map.Heights[i, j] = corner.Y + fullHeight * heights[i, columns - 1 - j];
            }
            return map;
        }
    }
}
